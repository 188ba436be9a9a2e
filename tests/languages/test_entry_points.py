"""What a runtime, a framework or the syntax calls is alive. Each case also has a dead symbol."""

import pytest

CASES = {
    "App.kt": """
        class Money {
            operator fun plus(other: Money) = this
            @Subscribe
            fun onPaid() {}
            @JvmOverloads
            fun unused() {}
            //  ^^^^^^ dead-symbol
        }
        fun main() {
            Money()
        }
    """,
    "App.java": """
        class App implements Runnable {
            public static void main(String[] arguments) {}
            public void run() {}
            @Scheduled void tick() {}
            private void unused() {}
            //           ^^^^^^ dead-symbol
        }
        class V2__Add_index {}
    """,
    "App.cs": """
        class App : IComparable {
            static void Main() { new App().Audit(); }
            public int CompareTo(object other) => 0;
            [HttpGet] void Index() {}
            void Unused() {}
            //   ^^^^^^ dead-symbol
        }
        static class Tools { public static void Audit(this App app) {} }
    """,
    "app.c": """
        #ifndef APP_GUARD
        #define APP_GUARD
        int main(void) { return 0; }
        __attribute__((constructor)) void start(void) {}
        void unused(void) {}
        //   ^^^^^^ dead-symbol
        #endif
    """,
    "app.cpp": """
        struct Money {
            ~Money() {}
            bool operator==(const Money &other) const { return true; }
            void unused() {}
            //   ^^^^^^ dead-symbol
        };
        int main() { Money money; }
    """,
    "app.rb": """
        class Money
          before_save :round_off
          def round_off; end
          def to_s; end
          def <=>(other); end
          def method_missing(name); end
        end
        def unused; end
        #   ^^^^^^ dead-symbol
        Money.new
    """,
    "app.php": """
        <?php
        class Order {
            function __toString() {}
            function lines() { return $this->hasMany(Line::class); }
            #[Route("/")] function index() {}
            /** @Required */
            function prepare() {}
            function unused() {}
            //       ^^^^^^ dead-symbol
        }
        class OrderCheck extends TestCase { function testTotal() {} }
        new Order();
    """,
    "App.swift": """
        @main
        struct App: Hashable {
            func callAsFunction() {}
            func hash(into hasher: inout Hasher) {}
            static func == (a: App, b: App) -> Bool { true }
            @objc func tapped() {}
        }
        func unused() {}
        //   ^^^^^^ dead-symbol
    """,
    "app.sh": """
        cleanup() { :; }
        command_not_found_handle() { :; }
        function unused { :; }
        #        ^^^^^^ dead-symbol
        trap cleanup EXIT
    """,
    "app.zig": """
        pub fn main() void {}
        export fn tick() void {}
        pub fn unused() void {}
        //     ^^^^^^ dead-symbol
    """,
}


@pytest.mark.parametrize("path", CASES)
def test_only_the_unused_symbol_is_dead(check, path):
    report = check(f"        --- head: {path}{CASES[path]}", only="dead-code")
    assert [finding.subject.rpartition(".")[2].lower() for finding in report.findings] == ["unused"]
