create or replace function kernel.last_counted(target bigint)
returns kernel.model_call
language plpgsql stable
as $$
begin
  return (
    select m from kernel.turn t, lateral (
      select m from kernel.model_call m where m.turn_id = t.id and (m.state = 'done' or m.refused_tokens is not null)
      order by m.id desc limit 1
    ) latest
    where t.context_id = target order by t.id desc limit 1
  );
end $$;

comment on function kernel.last_counted is
  'A context''s newest model call that finished, or that was refused with a count of its tokens.';
