"""What `up` finds in the folder of a new resident, and takes over."""
