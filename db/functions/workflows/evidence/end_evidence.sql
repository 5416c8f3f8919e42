create or replace function kernel.end_evidence(
  evidence bigint, exit_code integer, hash text, seconds double precision default null
)
returns void
language sql
as $$
  update kernel.evidence e
  set ended_at = kernel.now(), alive_until = null, exit_code = end_evidence.exit_code, hash = end_evidence.hash,
    seconds = case e.kind when 'log' then extract(epoch from kernel.now() - e.started_at) else end_evidence.seconds end
  where e.id = evidence and (e.ended_at is null or e.alive_until is not null)
$$;

comment on function kernel.end_evidence is 'Close evidence. A log lasts by the clock, and a video by its file.';
