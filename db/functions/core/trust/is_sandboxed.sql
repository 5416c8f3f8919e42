create or replace function kj.is_sandboxed(folder text, sandbox boolean default null)
returns boolean
language sql stable security definer set search_path = ''
as $$ select coalesce($2, (select t.answer = 'trusted' from kj.trust_of($1) t), false) $$;

comment on function kj.is_sandboxed is
  'Whether a new context in a folder is sandboxed: as `sandbox` says, or if that is null, as the folder''s trust says.';
