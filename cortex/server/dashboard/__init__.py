"""The pages for the person who leads the agents: what needs attention, missions and notes."""
