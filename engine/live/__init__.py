"""What a window adds to a run: reloading saved files, messages on screen, statistics and screenshots."""
