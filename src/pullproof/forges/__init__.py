"""GitHub, Gitea and GitLab behind one interface: `forge.Forge`, opened by `locate`."""
