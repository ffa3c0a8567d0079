"""Names in other libraries, and how their numbers relate to ours."""
