create or replace function kernel.lock_chair(track text, player text)
returns kernel.chair
language plpgsql
as $$
declare
  chair kernel.chair;
begin
  -- A chair changes hands only under its context's lock, so one that still has this context will keep it.
  loop
    chair := kernel.find_chair(kernel.find_track(track), player);
    perform kernel.lock_contexts(array[chair.context_id]);
    exit when chair.context_id = (kernel.find_chair(kernel.find_track(track), player)).context_id;
  end loop;
  return kernel.find_chair(kernel.lock_track(track), player);
end $$;

comment on function kernel.lock_chair is 'Lock a player''s context and then its track, and return its chair.';
