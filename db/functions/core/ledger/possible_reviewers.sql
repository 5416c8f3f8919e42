create or replace function kj.possible_reviewers(ask text)
returns setof kj.characters
language sql stable security definer set search_path = ''
as $$
  with recursive asked as (select * from kj.ask(ask)), above as (
    select c.parent_id as id from kernel.context c join asked on asked.context_id = c.uid
    union select c.parent_id from kernel.context c join above using (id)
  )
  select v.* from kj.characters v, asked
  where v.retired_at is null and v.name not in (asked.performer, asked.reviewer) and (
    v.is_default_reviewer or exists (
      select from kj.credentials k
      where k.character = v.name and k.revoked_at is null and coalesce(k.expires_at > kernel.now(), true)
    ) or exists (
      select from above join kernel.context c using (id) join kernel.character p on p.id = c.performer_id
      where p.uid = v.id and c.state = 'open'
    )
  )
  order by v.is_default_reviewer desc, v.kind <> 'human', v.name
$$;

comment on function kj.possible_reviewers is
  'Who could answer an ask if it were escalated to them: the default reviewer, anyone with a live credential, and '
  'the performers of the open contexts above it.';
