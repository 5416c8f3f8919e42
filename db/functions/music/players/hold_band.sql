create or replace function kj.hold_band(track text)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.find_track(track);
begin
  perform kernel.lock_contexts(array[t.score_id]);
  perform kernel.lock_contexts(
    array(select c.context_id from kernel.chair c where c.track_id = t.id and c.detached_at is null)
  );
end $$;

comment on function kj.hold_band is
  'Lock a track''s score and players until this transaction ends. Contexts are locked before tracks, so a transaction '
  'that changes several players calls this first, or it could deadlock with one that is playing.';
