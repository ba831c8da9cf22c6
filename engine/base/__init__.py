"""What every floor may use: errors, files, and the idioms of public classes."""
