create or replace function kernel.postpone_evidence(stopped_at timestamptz, lost interval)
returns void
language sql
as $$
  update kernel.evidence e set alive_until = e.alive_until + lost where e.id in (
    select d.id from kernel.evidence d where d.ended_at is null and d.alive_until > stopped_at
    for no key update skip locked
  )
$$;

comment on function kernel.postpone_evidence is 'Give running logs the time lost in a sleep.';
