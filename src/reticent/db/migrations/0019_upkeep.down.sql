SET LOCAL search_path = reticent, pg_temp;

SELECT _drop_job_queue();
DROP FUNCTION _add_summary, _sessions_to_summarise, _cool, _archive, _latest_in, _expire, _purge, _purge_versions,
    _drop_job_queue;
DROP TABLE declined_summaries, job_runs;
