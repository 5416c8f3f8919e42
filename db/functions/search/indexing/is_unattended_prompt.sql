create or replace function kernel.is_unattended_prompt(r kernel.revision)
returns boolean
language plpgsql stable
as $$
begin
  if coalesce(r.detail ->> 'turn', '') !~ '^[0-9]{1,18}$' then
    return false;
  end if;
  return exists (select from kernel.turn t where t.id = (r.detail ->> 'turn')::bigint and t.is_unattended);
end $$;

comment on function kernel.is_unattended_prompt is
  'Whether a block is the prompt of an unattended turn. A jam writes thousands, all in the same words.';
