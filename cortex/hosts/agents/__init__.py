"""The open formats that many hosts read: `AGENTS.md` and Agent Skills."""
