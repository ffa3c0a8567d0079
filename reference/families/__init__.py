"""What each family of measures brings to its pages, as one module that `provided` reads."""
