"""What was added, changed and removed between two trees."""
