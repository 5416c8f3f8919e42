create or replace function kj.context(context text)
returns kj.contexts
language sql stable security definer set search_path = ''
as $$ select * from kernel.describe_context(kernel.find_context(context.context)) $$;

comment on function kj.context is 'The context that a label, label prefix, id fragment, "." or ".parent" names.';
