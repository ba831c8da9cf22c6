"""What a window adds to a run: following saved files, messages on screen, the inspector and screenshots."""
