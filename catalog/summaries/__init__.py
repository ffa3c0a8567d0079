"""What measures keep of the rows: sums, moments, the confusion table, ranks and bins."""
