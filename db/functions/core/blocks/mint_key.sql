create or replace function kernel.mint_key(target bigint, low text, high text, editor integer)
returns text
language plpgsql
as $$
declare
  key text := kernel.key_between(low, high);
begin
  if high is null then
    update kernel.head set appends = appends + 1, active_at = kernel.now() where context_id = target
    returning kernel.append_key(appends) into key;
  elsif length(key) > 40 then
    key := kernel.rekey(target, key, editor);
  end if;
  return key;
end $$;

comment on function kernel.mint_key is
  'A key between two neighbours in a locked context. With no upper one, the next append key.';
