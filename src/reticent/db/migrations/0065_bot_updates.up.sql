-- Which of a platform's numbered updates the bot has missed: see UpdateLog in bots/updates.py.
CREATE TABLE bot_updates (
    tenant text NOT NULL,
    platform text NOT NULL,
    log jsonb NOT NULL DEFAULT '{}',
    PRIMARY KEY (tenant, platform)
);
