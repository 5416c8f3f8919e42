create or replace function kernel.hand_over(chair kernel.chair)
returns void
language plpgsql
as $$
declare
  -- It needs no handoff note, since each prompt tells it all.
  successor bigint := kernel.succeed((select c from kernel.context c where c.id = chair.context_id));
begin
  update kernel.chair c set context_id = successor, rotate_in = nullif(rotate_every, 0) where c.id = chair.id;
end $$;

comment on function kernel.hand_over is
  'Swap the locked context of an idle chair for a thin fork. Bookings belong to the chair, so none is lost or doubled.';
