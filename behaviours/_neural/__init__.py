"""What the Neural behaviours share. Scenes cannot name the classes in a subfolder, and none here is public."""
