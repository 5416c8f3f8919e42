create or replace function kernel.postpone_deadlines(moment timestamptz, lease interval)
returns void
language plpgsql
as $$
declare
  stopped_at timestamptz;
  lost interval;
begin
  -- Workers wake together. The first holds this until its heartbeat commits, so the rest find that no time is lost.
  perform pg_advisory_xact_lock(hashtextextended('kaijutsu.postpone', 0));
  -- A heartbeat is due after a third of the lease, and overdue after half.
  select max(w.expected_by) - lease / 6 into stopped_at from kernel.worker w having max(w.expected_by) < moment;
  if not found then
    return;
  end if;
  -- In seconds, since a day may have 23 or 25 hours.
  lost := make_interval(secs => extract(epoch from moment - stopped_at));

  with spared as (
    update kernel.worker w set alive_until = w.alive_until + lost
    where w.id in (select k.id from kernel.worker k where k.alive_until > stopped_at for no key update skip locked)
    returning w.id, w.alive_until
  )
  -- A lease may have been taken since the waking, so none is moved past its worker's own.
  update kernel.job j set available_at = greatest(j.available_at, least(j.available_at + lost, spared.alive_until))
  from spared
  where j.worker_id = spared.id
    and j.id in (select held.id from kernel.job held where held.worker_id is not null for no key update skip locked);

  update kernel.job j set awaits_until = j.awaits_until + lost
  where j.id in (select k.id from kernel.job k where k.awaits_until > stopped_at for no key update skip locked);
  perform kernel.postpone_peers(stopped_at, lost), kernel.postpone_evidence(stopped_at, lost);
end $$;

comment on function kernel.postpone_deadlines is
  'Add to each lease and time limit the time in which no worker was heard, because the machine slept or the database '
  'was away. Whoever really died still runs out, after what was left of their lease.';
