"""Dense numeric columns in sorted order, with a cut after every row."""
