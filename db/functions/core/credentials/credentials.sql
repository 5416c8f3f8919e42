create or replace view kj.credentials as
select t.id::text, 'token' as kind, c.name as character, t.note, t.created_at, t.revoked_at, t.expires_at
from kernel.token t join kernel.character c on c.id = t.character_id
union all
select l.role_name::text collate "default", 'role', c.name, case when l.is_service then 'service login' end,
  null, null, null
from kernel.login l join kernel.character c on c.id = l.character_id;

comment on view kj.credentials is 'The tokens and Postgres roles that are bound to characters. It shows no secret.';
