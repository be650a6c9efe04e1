"""Reports unread columns that would affect the result."""
