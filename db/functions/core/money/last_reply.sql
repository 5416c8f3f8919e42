create or replace function kernel.last_reply(target bigint)
returns kernel.model_call
language plpgsql stable
as $$
begin
  return (
    select m from kernel.turn t, lateral (
      select m from kernel.model_call m where m.turn_id = t.id and m.state = 'done' order by m.id desc limit 1
    ) latest
    where t.context_id = target order by t.id desc limit 1
  );
end $$;

comment on function kernel.last_reply is 'A context''s newest model call that finished, if it has one.';
