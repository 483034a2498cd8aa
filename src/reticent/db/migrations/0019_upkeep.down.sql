SELECT _drop_job_queue();
DROP TABLE declined_summaries, job_runs;
