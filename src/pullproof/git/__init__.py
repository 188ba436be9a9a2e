"""Everything that is read from git: ranges, changes, snapshots and history."""
