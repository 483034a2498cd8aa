"""The Slack bot. It needs the extra `slack`."""

from reticent.core.extras import needs_extra

with needs_extra("slack", "The Slack bot"):
    import slack_bolt  # noqa: F401
