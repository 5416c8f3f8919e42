create or replace function kj.forget_rule(rule bigint)
returns kj.rules
language plpgsql security definer set search_path = ''
as $$
begin
  insert into kernel.forgotten_rule select r.id, kernel.actor(), kernel.now() from kernel.rule r where r.id = $1
  on conflict do nothing;
  if not found then
    raise 'no rule % is in force', $1 using errcode = 'KJ614', hint = 'use an id from `kj ledger rules`';
  end if;
  return (select v from kj.rules v where v.id = $1);
end $$;

comment on function kj.forget_rule is
  'Stop applying a remembered approval. Anyone may, since it only makes more things ask.';
