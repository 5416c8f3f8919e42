create or replace function kj_worker.note_omissions(target bigint, token bigint, fields text[])
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
begin
  update kernel.model_call c set options = coalesce(c.options, '{}') || jsonb_build_object('omitted', fields)
  where c.id = turn.model_call_id;
end $$;

comment on function kj_worker.note_omissions is
  'Record the fields that a call leaves out because its server has refused them, so that it can be shown as it was sent.';
