"""Running a student's code in another process, under limits."""
