create or replace function kernel.require_importer()
returns void
language sql stable
as $$
  select kernel.require_operator('import a whole export');
  select kernel.require_self_or_default_reviewer(null, 'import a whole export');
$$;

comment on function kernel.require_importer is
  'Refuse all but the default reviewer, since a whole export puts words and approvals under other people''s names.';
