create or replace function kj.check_model(model text)
returns table (key text, turn_id bigint)
language plpgsql security definer set search_path = ''
as $$
declare
  probe kernel.context;
begin
  select t.name, t.performer_id, (kernel.acting_context()).id into probe.type, probe.performer_id, probe.parent_id
  from kernel.find_type('scribe') t;
  select * into probe.backend_id, probe.model from kernel.find_real_model(check_model.model);
  for key in select unnest(kernel.keys(b)) from kernel.backend b where b.id = probe.backend_id loop
    probe.label := 'check-' || left(gen_random_uuid()::text, 13);
    turn_id := kj.drive((kernel.insert_context(probe)).uid::text, 'Reply with the one word: ready');
    update kernel.turn t set checked_key = check_model.key where t.id = check_model.turn_id;
    return next;
  end loop;
end $$;

comment on function kj.check_model is
  'Have a worker call a model once with each of its backend''s keys. Each call is a turn in a new context.';
