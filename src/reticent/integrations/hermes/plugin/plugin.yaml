name: reticent
kind: standalone
description: Long-term memory that says only what everyone in the room may hear, so it can stay on in group chats.
