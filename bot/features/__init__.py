"""What stands beside the turn loop. Each module has a FEATURE, through which it joins in."""
