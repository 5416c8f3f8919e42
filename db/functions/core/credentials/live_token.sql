create or replace view kernel.live_token as
select t.id, t.character_id, t.digest from kernel.token t
where t.revoked_at is null and (t.expires_at is null or t.expires_at > kernel.now());

comment on view kernel.live_token is 'The tokens that are neither revoked nor expired.';
