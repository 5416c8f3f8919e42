create or replace function kernel.release_job(job kernel.job, again_at timestamptz default null)
returns void
language plpgsql
as $$
begin
  if job.fence is not null then
    update kernel.head set fence = fence + 1 where context_id = job.context_id;
    if current_setting('kj.quiet', true) = 'on' then
      -- The holder is letting go. Its other commits are quiet, but people are waiting for this one.
      perform kernel.ring(job.context_id);
    else
      -- Someone else has taken the job away, and its holder has to be told.
      perform pg_notify('kj_work', 'revoked');
    end if;
  end if;
  if again_at is null then
    delete from kernel.job j where j.id = job.id;
  else
    update kernel.job j set worker_id = null, fence = null, available_at = again_at where j.id = job.id;
  end if;
end $$;

comment on function kernel.release_job is
  'End a job of a locked context, or put it back until a time. Its holder can write no more.';
