create or replace function kj.retire_character(name text)
returns kj.characters
language plpgsql security definer set search_path = ''
as $$
declare
  leaver integer := kernel.require_active(kernel.find_character(name));
  theirs bigint[] := array(
    select c.id from kernel.context c join kernel.context_type t on t.name = c.type
    where c.performer_id = leaver and not t.outlives_performer and c.state <> 'archived'
  );
begin
  perform kernel.require_self_or_default_reviewer(leaver, 'retire a character');
  perform kernel.lock_routing(theirs);
  if leaver = kernel.default_reviewer() then
    raise '% is the default reviewer', name
      using errcode = 'KJ108', hint = 'hand the role over first, with `kj ledger default-reviewer NAME`';
  end if;
  perform kernel.refuse_rerouting(p.id) from kernel.pending p where p.reviewer_id = leaver;

  perform kernel.archive(c.id) from kernel.context c where c.id = any (theirs) and c.state <> 'archived' order by c.id;
  insert into kernel.delegation (director_id, grantor_id, created_at)
  select d.director_id, kernel.actor(), kernel.now()
  from kernel.delegated d where leaver in (d.director_id, d.reviewer_id);
  update kernel.token set revoked_at = kernel.now() where character_id = leaver and revoked_at is null;
  update kernel.character set retired_at = kernel.now() where id = leaver;
  return kj.character(name);
end $$;

comment on function kj.retire_character is
  'Archive the contexts that a character performs in, and end its credentials and delegations. Its authorship stays.';
