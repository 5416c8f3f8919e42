create or replace function kernel.default_reviewer()
returns integer
language sql stable
as $$ select default_reviewer_id from kernel.setting $$;

comment on function kernel.default_reviewer is 'Who reviews when nobody else does, and who alone delegates.';
