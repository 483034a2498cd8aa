DROP TABLE IF EXISTS procrastinate_events, procrastinate_periodic_defers, procrastinate_jobs, procrastinate_workers;
DROP TYPE IF EXISTS procrastinate_job_event_type, procrastinate_job_status;
DROP TABLE declined_summaries, job_runs;
