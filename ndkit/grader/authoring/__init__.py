"""Starting an exercise, and releasing it to students."""
