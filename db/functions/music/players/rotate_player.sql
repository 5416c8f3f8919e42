create or replace function kj.rotate_player(track text, player text, every integer default null)
returns kj.players
language plpgsql security definer set search_path = ''
as $$
declare
  chair kernel.chair := kernel.lock_chair(track, player);
begin
  if every is not null then
    update kernel.chair c
    set rotate_every = kernel.require_between('the phrases between rotations', every, 0, 100000),
      rotate_in = nullif(every, 0)
    where c.id = chair.id;
  elsif kernel.is_writing(chair) then
    update kernel.chair c set rotate_in = 0 where c.id = chair.id;
  else
    perform kernel.hand_over(chair);
  end if;
  return (select v from kj.players v where v.id = chair.id);
end $$;

comment on function kj.rotate_player is
  'Hand a player''s chair to a thin successor: now, or once the phrase that it is writing is in. With `every`, do so '
  'after each so many phrases instead, or with 0 never.';
