"""What the commands give: lines of results, in any format."""
