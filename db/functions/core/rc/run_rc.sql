create or replace function kj.run_rc(context text, step text default 'create')
returns void
language sql security definer set search_path = ''
as $$ select kernel.enqueue_rc(kernel.lock_context(context), step) $$;

comment on function kj.run_rc is
  'Have a worker run one step of a context''s rc. Running `create` again rebinds the context.';
