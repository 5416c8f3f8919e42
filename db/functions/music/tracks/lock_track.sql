create or replace function kernel.lock_track(wanted text)
returns kernel.track
language plpgsql
as $$
begin
  perform kernel.actor();
  update kernel.track t set seen_at = greatest(t.seen_at, kernel.now()) where t.name = wanted and t.state <> 'deleted';
  perform pg_notify('kj_beat', '');
  return kernel.find_track(wanted);
end $$;

comment on function kernel.lock_track is
  'Lock a track, bring its `seen_at` up to now, and wake its conductor. Every change to a track starts here.';
