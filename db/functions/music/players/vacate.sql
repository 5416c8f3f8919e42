create or replace function kernel.vacate(chair kernel.chair)
returns void
language plpgsql
as $$
begin
  perform kernel.drop_booking(chair, 'the player was detached');
  delete from kernel.take k where (k.track_id, k.player) = (chair.track_id, chair.name);
  update kernel.context c set is_hurried = false where c.id = chair.context_id and c.is_hurried;
  update kernel.chair c set detached_at = kernel.now() where c.id = chair.id;
end $$;

comment on function kernel.vacate is 'Empty a chair whose context and track are locked.';
