create or replace function kernel.add_evidence(
  target bigint, name text, kind text, performer integer, is_by_model boolean, commit text, is_dirty boolean
)
returns bigint
language plpgsql
as $$
declare
  added bigint;
begin
  if name is null or name !~ '^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$' then
    raise '% cannot name evidence', to_json(name)
      using errcode = 'KJV01', hint = 'use up to 64 letters, digits, dots, dashes and underscores, such as unit-tests';
  end if;
  insert into kernel.evidence (context_id, name, kind, performer_id, model, commit, is_dirty, started_at)
  values (target, name, kind, performer, (
    select m.backend || '/' || m.model from kj.model_calls m join kernel.turn t on t.id = m.turn_id
    where is_by_model and t.context_id = target order by m.id desc limit 1
  ), commit, is_dirty, kernel.now())
  returning id into added;
  return added;
exception when unique_violation then
  raise 'a desktop named % is open', name
    using errcode = 'KJV02', hint = 'choose another name, or end it with `kj evidence desktop stop`';
end $$;

comment on function kernel.add_evidence is 'Begin a piece of evidence. Its model is the last to play the context.';
