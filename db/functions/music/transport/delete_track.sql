create or replace function kj.delete_track(track text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.find_track(track);
  chair kernel.chair;
begin
  perform kernel.lock_contexts(
    t.score_id || array(select context_id from kernel.chair where track_id = t.id and detached_at is null)
  );
  perform kernel.lock_track(track);
  for chair in select * from kernel.chair where track_id = t.id and detached_at is null loop
    perform kernel.lock_contexts(array[chair.context_id]);
    perform kernel.vacate(chair);
    perform kernel.archive(c.id) from kernel.context c where c.id = chair.context_id and c.state <> 'archived';
  end loop;
  t := kernel.find_track(track);
  perform kernel.write_score(t);
  perform kernel.archive(c.id) from kernel.context c where c.id = t.score_id and c.state <> 'archived';
  perform kernel.hold_track(t, 'deleted');
end $$;

comment on function kj.delete_track is
  'Silence a track for good and free its name. Its score and its players are archived, and can still be read.';
