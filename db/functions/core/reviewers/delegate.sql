create or replace function kj.delegate(director text, reviewer text)
returns kj.delegations
language plpgsql security definer set search_path = ''
as $$
declare
  directing integer := kernel.find_character(director);
  chosen integer;
  made bigint;
begin
  perform kernel.find_reviewer(reviewer), kernel.lock_routing();
  -- Again under the lock: the role may have been handed over meanwhile.
  chosen := kernel.find_reviewer(reviewer);
  if chosen is null and not exists (select from kernel.delegated d where d.director_id = directing) then
    raise '% has no delegation to revoke', director using errcode = 'KJ607', hint = 'see `kj ledger delegation`';
  end if;
  perform kernel.refuse_rerouting(p.id) from kernel.pending p join kernel.context c on c.id = p.context_id
  where c.creator_id = directing and c.reviewer_id is null
    and p.reviewer_id <> coalesce(chosen, kernel.default_reviewer());
  insert into kernel.delegation (director_id, reviewer_id, grantor_id, created_at)
  values (directing, chosen, kernel.actor(), kernel.now())
  returning id into made;
  return (select v from kj.delegations v where v.id = made);
end $$;

comment on function kj.delegate is
  'Have a character review the contexts that a director makes. A null reviewer revokes that.';
